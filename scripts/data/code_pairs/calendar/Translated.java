import java.util.Scanner;

public class Translated {
    public static void main(String[] args) {
        Scanner s = new Scanner(System.in);
        int y1 = s.nextInt(), m1 = s.nextInt(), d1 = s.nextInt();
        int y2 = s.nextInt(), m2 = s.nextInt(), d2 = s.nextInt();
        long diff = toDays(y2, m2, d2) - toDays(y1, m1, d1);
        if (diff < 0) diff = -diff;
        System.out.println("Days between the dates: " + diff + " (" + diff / 7 + " weeks)");
    }

    /** Days since the start of year one. */
    private static long toDays(int year, int month, int day) {
        int[] lengths = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
        long total = day;
        for (int i = 1; i < year; i++) {
            total += leap(i) ? 366 : 365;
        }
        for (int i = 1; i < month; i++) {
            total += lengths[i - 1];
        }
        if (month > 2 && leap(year)) {
            total++;
        }
        return total;
    }

    private static boolean leap(int year) {
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    }
}
