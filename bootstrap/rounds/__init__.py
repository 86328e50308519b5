"""What the tasks that bootstrap share: the plan and stages of a round, the selection of rows, and active learning."""
