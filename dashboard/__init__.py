"""The Streamlit app. Pages only lay out; their numbers come from `nli_core.analysis`."""
