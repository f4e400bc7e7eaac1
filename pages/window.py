"""What did the model see at this call?"""

import streamlit as st

from ctxcore.ui import evidence, frame, scrubber

work = frame.open_page("Window")
analysis = work.viewed()
call = work.call(analysis)

frame.lead(work, evidence.summary(analysis, call))
scrubber.scrubber(work, analysis, call)

tabs = st.tabs(list(evidence.VIEWS), key="evidence", on_change="rerun")
for tab, view in zip(tabs, evidence.VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            view(analysis, call)
