"""Looking around the entity graph, correcting it, and taking it out."""
