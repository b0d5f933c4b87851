"""SQL for the support desk: conflicts, knowledge gaps and handoffs."""
