#!/usr/bin/env bash
# The manual and --help describe the tools as they are.
. "$(dirname "$0")/lib/test.sh"

for source in "$ROOT"/cmd/*.c; do
	tool=$(basename "$source" .c)
	test_expect_success "$tool has --help, --version, a line in the tour, and every option in its page" '
		$tool --version | test_grep "^$tool \(millrace\) [0-9]" -
		sed -n "/^.Sh TOOLS/,/^.Sh CONV/p" "$ROOT/man/millrace.7" | test_grep "Xr $tool 1" -
		$tool --help >help
		test_grep "^example:" help
		test_expect_code 2 $tool --no-such-option
		for option in $(sed -nE "s/^  (-., |    )--([a-z0-9-]+).*/\2/p" help | grep -vxE "help|version"); do
			grep -Eq -- "Fl .*-$option( |$)" "$ROOT/man/$tool.1" || { echo "no --$option" && false; }
		done
	'
done

"$PYTHON" "$T/lib/examples.py" examples "$ROOT"/man/* "$ROOT/README.md"
for example in examples/*; do
	test_expect_success "the example at ${example#*/} prints what it shows" '
		mkdir "$example/empty"
		(cd "$example/empty" && timeout 120 bash -e -o pipefail ../commands) >actual
		test_cmp "$example/output" actual
	'
done

test_done
