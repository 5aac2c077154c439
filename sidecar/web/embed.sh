#!/bin/bash
# Prints the C source of the table that files.h declares.
#
# Usage: embed.sh FOLDER/ FILE...
set -euo pipefail
folder=$1
shift

echo '#include "sidecar/web/files.h"'
echo 'const struct xa_web_file xa_web_files[] = {'
for file; do
  echo "{\"${file#"$folder"}\", $(wc -c <"$file"), \"\""
  od -An -v -tx1 "$file" | sed 's/ /\\x/g; s/.*/"&"/'
  echo '},'
done
echo '{0}};'
