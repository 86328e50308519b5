"""What a teacher or a person is asked, how much, and how far a teacher is believed."""
