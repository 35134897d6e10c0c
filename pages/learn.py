"""Learn: short lessons on live models, and the meaning of each term."""

import streamlit as st

from voi_ui import state, widgets
from voi_ui.glossary import TERMS
from voi_ui.lessons.course import LESSONS, Lesson


def quiz(lesson: Lesson) -> None:
    with st.container(border=True):
        label = f"**Try it.** {lesson.question}"
        choice = st.radio(label, lesson.choices, index=None, horizontal=True, key=lesson.title, persist_state="session")
        if choice == lesson.right:
            st.success(f"Right. {lesson.why}")
        elif choice:
            st.warning("Not quite. Try it with the controls below, then choose again.")


widgets.heading("Learn", "Why is information worth what it is?")
numbered = {name: f"{i} · {lesson.title}" for i, (name, lesson) in enumerate(LESSONS.items(), 1)}
first = st.query_params.get("lesson", "")
name = st.segmented_control(
    "Lesson",
    numbered,
    default=first if first in LESSONS else "value",
    required=True,
    format_func=numbered.__getitem__,
    key="lesson",
    persist_state="session",
    label_visibility="collapsed",
)
st.query_params["lesson"] = name
lesson = LESSONS[name]
st.markdown(lesson.idea)
quiz(lesson)
model = lesson.experiment()
if st.button(f"Take this model to {lesson.page.title()}", icon=":material/arrow_forward:"):
    state.open_model(model)
    st.switch_page(widgets.page_path(lesson.page))
with st.expander("Terms", icon=":material/menu_book:"):
    st.markdown("\n\n".join(f"**{term}.** {meaning}" for term, meaning in TERMS.items()))
