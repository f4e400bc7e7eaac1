"""The app's state, widgets and figures: the package's only user of Streamlit and Plotly."""
