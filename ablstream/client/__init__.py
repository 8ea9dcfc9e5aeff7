"""Talk to a running daemon: feed it, pull and follow its snapshots, edit its grammar."""

from ablstream.client.client import Client
from ablstream.client.follower import Follower

__all__ = ["Client", "Follower"]
