/** Calls one small method for a second. */
public class Busy {
    static Object sink;

    static void step() {
        sink = new int[8];
    }

    public static void main(String[] args) {
        for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; ) {
            for (int i = 0; i < 1000; i++) step();
        }
    }
}
