# Turns page.html into C, with the style sheet and scripts that it names written into it.
# The data goes between page_head and page_tail.  usage: awk -f embed.awk FOLDER/page.html

function put(line,    i, letter, quoted) {
  for (i = 1; i <= length(line); i++) {
    letter = substr(line, i, 1)
    quoted = quoted (letter ~ /["\\?]/ ? "\\" : "") letter
  }
  print "    \"" quoted "\\n\""
}

function put_file(tag, name,    path, line, status) {
  path = FILENAME
  sub(/[^\/]*$/, name, path)
  put("<" tag ">")
  while ((status = getline line < path) > 0)
    put(line)
  if (status < 0) {
    print "embed.awk: cannot read " path > "/dev/stderr"
    exit 1
  }
  put("</" tag ">")
}

BEGIN {
  FS = "\""
  print "/* Made by embed.awk. */\nconst char page_head[] ="
}
/^<link rel="stylesheet"/ { put_file("style", $4); next }
/^<script src=/ { put_file("script", $2); next }
/^<script id="data"/ {
  sub(/<\/script>/, "")
  put($0)
  print ";\nconst char page_tail[] ="
  put("</script>")
  next
}
{ put($0) }
END { print ";" }
