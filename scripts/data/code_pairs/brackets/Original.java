public class Original {
    // Returns the position of the first bad bracket, or -1 when all is well.
    static int firstFault(char[] text, int length) {
        char[] waiting = new char[256];
        int top = 0;
        for (int pos = 0; pos < length; pos++) {
            char c = text[pos];
            if (c == '(') waiting[top++] = ')';
            else if (c == '[') waiting[top++] = ']';
            else if (c == '{') waiting[top++] = '}';
            else if (c == ')' || c == ']' || c == '}') {
                if (top == 0 || waiting[top - 1] != c) return pos;
                top--;
            }
        }
        return top > 0 ? length : -1;
    }

    public static void main(String[] args) {
        int fault = firstFault(args[0].toCharArray(), args[0].length());
        if (fault < 0) System.out.println("Balanced");
        else System.out.println("Not balanced at " + fault);
    }
}
