from isi.cli import main

main()
