"""Functions that turn tables into Altair or Plotly figures. None of them uses Streamlit."""
