# Turns a command's --help into its man page, so that the two cannot differ. The variable `name` is
# the command's. A line that ends in a colon is a heading. An indented line is a term, and after two
# spaces its meaning; one that is indented further goes on with that meaning.
function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  return "\\&" text
}

/^usage: / || (in_usage && /^ /) {
  in_usage = 1
  sub(/^(usage:)? */, "")
  usage = usage " " $0
  next
}
{ in_usage = 0 }
/^$/ {
  if (section) print ".PP"
  next
}
!section {
  section = "DESCRIPTION"
  summary = tolower(substr($0, 1, 1)) substr($0, 2)
  sub(/\.$/, "", summary)
  print ".TH " toupper(name) " 1 \"\" gpulog \"User Commands\"\n.nh\n.ad l"
  print ".SH NAME\n" name " \\- " escaped(summary)
  print ".SH SYNOPSIS\n" escaped(substr(usage, 2)) "\n.SH DESCRIPTION"
}
/^[^ ].*:$/ {
  sub(/\)?:$/, "")
  remark = split($0, parts, / \(/) > 1 ? toupper(substr(parts[2], 1, 1)) substr(parts[2], 2) "." : ""
  print ".SH " toupper(section = parts[1])
  if (remark) print escaped(remark)
  next
}
/^  [^ ]/ {
  term = substr($0, 3)
  meaning = match(term, /  +/) ? substr(term, RSTART + RLENGTH) : ""
  print ".TP\n\\fB" escaped(meaning ? substr(term, 1, RSTART - 1) : term) "\\fR"
  if (meaning) print escaped(meaning)
  next
}
{
  sub(/^ +/, "")
  print escaped($0)
}
