"""Freeing a workspace's space, and taking removed rows out of every file that held them."""
