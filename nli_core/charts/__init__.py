"""Chart builders: a table in, an Altair or Plotly figure out, and no Streamlit."""
