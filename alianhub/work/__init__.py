"""What can be read and done. An operation takes the actor first, and never commits."""
