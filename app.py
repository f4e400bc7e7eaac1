"""Streamlit serves each script in pages/ at its own address. The root goes to the first."""

import streamlit as st

st.switch_page("pages/overview.py")
