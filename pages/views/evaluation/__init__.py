"""The panes of the Evaluation page. Each has `show(service, question_set, profile)`."""
