"""The panes of the Evaluation page. Each has `show(workbench, question_set, profile)`."""
