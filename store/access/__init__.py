"""SQL for what each viewer may see."""
