from citewalk.cli import main

raise SystemExit(main())
