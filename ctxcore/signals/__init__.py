"""What a text is worth: the rules in it, what a tool call is about, and what is noise."""
