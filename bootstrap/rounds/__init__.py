"""What the grown tasks share: the plan and stages of a round, the selection of rows, and active learning."""
