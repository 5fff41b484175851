"""The code that loads IREE's parser. It runs in a child process, since bad IR can crash that."""
