"""The lessons of the Learn page: `models` builds what they experiment on, and `course` shows them."""
