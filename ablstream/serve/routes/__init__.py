"""The endpoints, by subject. Each runs on the event loop and hands slow work to a thread."""
