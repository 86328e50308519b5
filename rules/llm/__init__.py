"""An LLM as a teacher: the client of its server, its prompts, and the teacher that joins the two."""
