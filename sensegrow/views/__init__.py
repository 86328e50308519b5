"""Show runs, labels and scores on the terminal and as JSON. What differs between the tasks is in `tasks`."""
