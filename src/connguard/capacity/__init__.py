"""What a server or pooler can hold."""
