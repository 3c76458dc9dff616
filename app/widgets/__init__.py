"""What the pages share: the shell, editors, controls and the figure view."""
