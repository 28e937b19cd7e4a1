import java.util.Arrays;
import java.util.Comparator;

public class Separate {
    /** Levenshtein distance, keeping a single row. */
    static int distance(String from, String to) {
        int[] row = new int[to.length() + 1];
        Arrays.setAll(row, j -> j);
        for (char letter : from.toCharArray()) {
            int diagonal = row[0]++;
            for (int j = 1; j < row.length; j++) {
                int above = row[j];
                row[j] = letter == to.charAt(j - 1) ? diagonal : 1 + Math.min(diagonal, Math.min(above, row[j - 1]));
                diagonal = above;
            }
        }
        return row[to.length()];
    }

    public static void main(String[] args) {
        String nearest = Arrays.stream(args).skip(1)
                .min(Comparator.comparingInt(word -> distance(args[0], word))).get();
        System.out.println("Did you mean " + nearest + "?");
    }
}
