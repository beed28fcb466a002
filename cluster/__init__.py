"""Which step runs where and when: connecting, planning, retries, resuming and progress."""
