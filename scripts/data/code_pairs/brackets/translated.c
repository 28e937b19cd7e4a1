#include <stdio.h>
#include <string.h>

int check(const char *s, int n)
{
	char stack[256];
	int sp = 0;
	for (int i = 0; i < n; i++) {
		char ch = s[i];
		if (ch == '(')
			stack[sp++] = ')';
		else if (ch == '[')
			stack[sp++] = ']';
		else if (ch == '{')
			stack[sp++] = '}';
		else if (ch == ')' || ch == ']' || ch == '}') {
			if (sp == 0 || stack[sp - 1] != ch)
				return i;
			sp--;
		}
	}
	return sp > 0 ? n : -1;
}

int main(int argc, char **argv)
{
	int r = check(argv[1], strlen(argv[1]));
	if (r < 0)
		puts("Balanced");
	else
		printf("Not balanced at %d\n", r);
	return 0;
}
