/** Its lines are named by number in Lined and in the tests. */
class Cart extends Exception {
    final String name;
    Cart(String name) { super(name);
        this.name = name;
    }

    long total(int count, String text) {
        long sum = 1L << 40;
        boolean z = true; byte b = -2; char c = 'c'; short s = -3; float f = 0.5f; double d = 2.25; int[] none = null;
        int later;
        for (int i = 0; i < count; i++) {
            count += 0;
            sum += i;
        }
        later = 4; count = 9;
        return sum;
    }

    static int nested() {
        int base = 3;
        java.util.function.IntUnaryOperator lambda = it ->
            it + base;
        return new Object() { int get(int more) { return more; } }.get(lambda.applyAsInt(4));
    }

    static String spread(boolean flag) {
        Object text = new StringBuilder(flag ? "yes" : "no");
        return String.valueOf(
            text.toString());
    }
    static int lastly(int divisor) {
        try { return 10 / divisor; }
        finally { divisor++; }
    }

    static int locked(int divisor) {
        synchronized (Cart.class) { return 10 / divisor;
        }
    }

    static int spin(int times) {
        int done = 0; for (int i = 0; i < times; i++)
            done++;
        return done;
    }

    static int closing() throws Exception {
        try (AutoCloseable resource = new java.io.StringReader("")) {
            throw new IllegalStateException();
        }
    }

    static Object[] kept;

    static String recover() {
        String result = "recovered";
        try {
            for (int length = 1 << 16; ; ) {
                try { Object[] more = new Object[length]; more[0] = kept; kept = more; }
                catch (OutOfMemoryError e) { if ((length /= 2) == 0) throw e; }
            }
        } catch (OutOfMemoryError e) {
            for (int i = 0; i < 10_000; i++) lastly(1);
            kept = null;
        }
        return result;
    }
}
