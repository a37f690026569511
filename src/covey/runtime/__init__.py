"""What every algorithm runs on: compilation, threads, the input gate and progress."""
