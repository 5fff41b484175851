echo "time $((1024 / $1)) us, energy $1 J"
