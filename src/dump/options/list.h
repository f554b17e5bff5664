/* The options, in the order of --help, from which the man page and the shells' completion are made.
 * The filters come first. Whoever includes this defines ROW; table.c has its fields. */
ROW(LEVEL, "", "level", "trace|debug|info|warn|error",
    "that level and all above it; a printf is at info",
    .heading = "Filters (commas make lists, colons coordinates; no filter hides a loss)")
ROW(SITE, "", "site", "LIST", "attn.cu, attn.cu:88 or attn.cu:80-90")
ROW(BLOCK, "", "block", "LIST", "3, 0-7 or 1:0:0")
ROW(THREAD, "", "thread", "LIST", "0-31,64 or 0:1, within the block")
ROW(DEVICE, "", "device", "LIST", "0, gpu0, 0-3 or host")
ROW(RANK, "", "rank", "LIST", "3 or 0-7")
ROW(LAUNCH, "", "launch", "LIST",
    "12 or 1-8, as each device numbers those that logged; or\nlast or -3, for each kernel's "
    "last one or three")
ROW(KERNEL, "", "kernel", "LIST", "softmax, 'attn*' or 'attn<float, 64>'")
ROW(FUNCTION, "", "function", "LIST", "the same, for the function that holds the call")
ROW(SINCE, "", "since", "TIME", "2026-12-25T17:07:07Z, a time_ns, or 250ms after the start")
ROW(UNTIL, "", "until", "TIME", "the same, for the end")
ROW(DTYPE, "", "dtype", "[NAME=]TYPE",
    "a tile's integers are the bits of fp8e4nv, fp8e5, fp16,\nbf16, fp32 or fp64")
ROW(WHERE, "", "where", "CONDITION",
    "on values, marks and places: 'abs(loss) > 5 && step == 3',\n"
    "'$2 > 1e6', 'thread % 32 == 0', nan, nonfinite")
ROW(GREP, "e", "grep", "REGEX", "messages that match, as in Perl or grep -E: 'index \\d+'",
    "regexp")
ROW(ANY_CASE, "i", "ignore-case", NULL, "--grep matches in any letter case")
ROW(INVERT, "v", "invert-match", NULL, "--grep keeps the messages that do not match")
ROW(WORDS, "w", "word-regexp", NULL, "--grep matches whole words")
ROW(FIXED, "F", "fixed-strings", NULL, "--grep takes plain text")
ROW(EXTENDED, "EP", "extended-regexp", NULL, "accepted from habit; it changes nothing",
    "perl-regexp")
ROW(BEFORE, "B", "before", "N", "also the N records that the same thread logged before",
    "before-context", "Order and amount")
ROW(AFTER, "A", "after", "N", "also the N records that it logged after", "after-context")
ROW(CONTEXT, "C", "context", "N", "both")
ROW(SORT, "", "sort", "time|thread", "in place of the order in which they were logged")
ROW(SORT_MEMORY, "", "sort-memory", "SIZE", "records to hold before using TMPDIR: 96M")
ROW(COLLAPSE, "", "collapse", NULL, "print a message that threads share once, with a count")
ROW(HEAD, "nm", "head", "N",
    "the first N records, as with -5; it stops reading, and so\n"
    "misses later losses, except in a sort or a report",
    "lines,max-count")
ROW(TAIL, "", "tail", "N", "the last N records")
ROW(FOLLOW, "f", "follow", NULL, "keep reading while the program writes the log")
ROW(FINDINGS, "", "findings", NULL,
    "what went wrong: faults, errors, the first NaN, overflows,\nwarnings and losses",
    .heading = "Reports")
ROW(STATS, "", "stats", NULL, "each site's records and losses, and its values' figures")
ROW(COUNT, "c", "count", NULL, "the number of records")
ROW(LAST, "", "last", NULL, "where each warp of the newest launches last logged")
ROW(TENSOR, "", "tensor", "NAME",
    "the tiles of a print from Triton, Pallas, Mosaic GPU,\nTileLang or CuTe; or a slice, as "
    "in 'qk[0:4, 8:16]'")
ROW(DIFF, "", "diff", NULL, "where each thread's runs in two logs first part")
ROW(CHECK, "", "check", NULL, "verify the files")
ROW(RECOVER, "", "recover", "FILE", "write what can be read to a new, sound log")
ROW(BY, "", "by", "NAME", "--stats for each step, launch, kernel, block or integer")
ROW(RTOL, "", "rtol", "NUMBER", "the relative difference that --diff allows in a float")
ROW(ATOL, "", "atol", "NUMBER", "the absolute difference that it allows")
ROW(PATTERN, "", "pattern", "TEXT",
    "a line's layout, from {message} {level} {time} {rank}\n"
    "{device} {launch} {sm} {block} {warp} {thread} {file} {line}\n"
    "{function} {template_arguments} {kernel} {marks}",
    .heading = "Output")
ROW(JOIN, "", "join", NULL, "join the pieces that each thread printed into whole lines")
ROW(PREFIX, "", "prefix", NULL, "also say who printed each of those lines")
ROW(FORMAT, "", "format", "text|jsonl|csv|trace|html|npy",
    "trace is for Perfetto, html is a page of charts, and npy\nis a NumPy file of --tensor's "
    "tiles")
ROW(JSON, "", "json", NULL, "--format jsonl", "jsonl")
ROW(CSV, "", "csv", NULL, "--format csv")
ROW(HTML, "", "html", NULL, "--format html")
ROW(OUTPUT, "o", "output", "FILE", "write there; .html, .csv, .jsonl and .npy choose the format")
ROW(COLOUR, "", "color", "auto|always|never", "colour warnings and errors; alone, always", "colour")
ROW(NO_PAGER, "", "no-pager", NULL, "on a terminal, do not start PAGER or less")
ROW(HELP, "h", "help", NULL, "print this")
ROW(VERSION, "V", "version", NULL, "print the version")
