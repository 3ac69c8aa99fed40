"""What subjects read: the page, its instructions, the quiz and their translations."""
