import java.util.Scanner;

public class Translated {
    public static void main(String[] args) {
        Scanner sc = new Scanner(System.in);
        int[] scores = new int[200];
        int[] groups = new int[5];
        int count = 0, total = 0, high = -1, low = 101;
        while (count < 200 && sc.hasNextInt()) scores[count++] = sc.nextInt();
        for (int k = 0; k < count; k++) {
            total += scores[k];
            if (scores[k] > high) high = scores[k];
            if (scores[k] < low) low = scores[k];
            int g = scores[k] < 60 ? 0 : (scores[k] - 50) / 10;
            if (g > 4) g = 4;
            groups[g]++;
        }
        System.out.printf("Average %.1f, highest %d, lowest %d%n", (double) total / count, high, low);
        for (int g = 4; g >= 0; g--) {
            System.out.print("FDCBA".charAt(g) + " ");
            for (int j = 0; j < groups[g]; j++) System.out.print("*");
            System.out.println();
        }
    }
}
