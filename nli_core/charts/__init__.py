"""Chart builders: a table in, an Vega-Lite figure out, and no Streamlit."""
