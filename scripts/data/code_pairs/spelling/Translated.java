public class Translated {
    static int[][] table = new int[64][64];

    // edit distance
    static int edits(String a, String b) {
        int n = a.length(), m = b.length();
        for (int i = 0; i <= n; i++) {
            for (int j = 0; j <= m; j++) {
                if (i == 0 || j == 0) {
                    table[i][j] = i + j;
                    continue;
                }
                int min = table[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                if (table[i - 1][j] + 1 < min) min = table[i - 1][j] + 1;
                if (table[i][j - 1] + 1 < min) min = table[i][j - 1] + 1;
                table[i][j] = min;
            }
        }
        return table[n][m];
    }

    public static void main(String[] args) {
        int best = 1;
        for (int k = 2; k < args.length; k++)
            if (edits(args[0], args[k]) < edits(args[0], args[best])) best = k;
        System.out.println("Did you mean " + args[best] + "?");
    }
}
