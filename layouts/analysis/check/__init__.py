"""What a traced block shows: its costs, layouts and memories, what it computes, and why it is wrong."""
