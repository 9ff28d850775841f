import java.lang.reflect.*;
import java.nio.file.*;
import java.util.Arrays;

/** Probes at lines. The test names the lines of Cart by their numbers. */
class Lined extends Powers {
    static void once(String lines, java.util.concurrent.Callable<?> work) {
        int probe = watch(lines, -1);
        call(work);
        say(ask(probe, "skipped"));
        say(ask(probe, "unmatched"));
        remove(probe);
    }

    static void locals() {
        once("Cart:9 Cart:14 Cart.java:17", () -> new Cart("a").total(2, "t"));
        once("Cart:4 Cart:5", () -> new Cart("a").name);
        once("Cart:21 Cart:23 Cart:24 Cart:1000 Absent:3", Cart::nested);
        once("Cart:28 Cart:29", () -> Cart.spread(true));
        once("Cart:34", () -> Cart.lastly(1));
        once("Cart:34", () -> Cart.lastly(0));
        once("Cart:38 Cart:39", () -> Cart.locked(0));
        once("Cart:49", Cart::closing);
    }

    static void fullHeap() {
        Cart.lastly(1);
        watch("Cart:34 Cart:65", -1);
        hold("Cart::lastly", "act");
        say(Cart.recover());
    }

    /** Scala and Kotlin leave a monitor outside any handler. The test reads what the compiler says. */
    static void bareMonitor() throws Exception {
        int[][] code = {
            {-1, 0x12, 17, 0x59, 0x4c, 0xc2},   // enters the monitor of Object.class, which is kept in a
            {-2, 0x2b, 0xc3, 0x1a, 0xac}};
        once("Bare:2", () -> craft("Bare", 52, new int[] {0, 0}, new int[0], code).getMethod("run", int.class).invoke(null, 7));
    }

    /** The test has compiled a Cart of its own. */
    static void withoutTable() throws Exception {
        Class<?> cart = define(Files.readAllBytes(Paths.get(System.getProperty("cart"), "Cart.class")));
        Constructor<?> make = cart.getDeclaredConstructor(String.class);
        Method total = cart.getDeclaredMethod("total", int.class, String.class);
        AccessibleObject.setAccessible(new AccessibleObject[] {make, total}, true);
        once("Cart:14", () -> total.invoke(make.newInstance("a"), 1, "t"));
    }

    static void oddCode() throws Exception {
        // The table says that a is an int and b an object throughout.
        int[] table = {0, 17, 11, 13, 1, 0, 17, 12, 15, 2};
        int[][] code = {
            {-1, 0xbb, 0, 17, 0x4d},        // b = new Object, without its constructor
            {-2, 0x0b, 0x44},               // a = 0f
            {-3, 0x2c, 0xb7, 0, 19},        // b's constructor
            {-4, 0x1a, 0x3c},               // a = the argument
            {-5, 0xa7, 0, 3},               // goto the next, whose frame forgets both
            {-6, 0x1a, 0xac}};
        for (int version : new int[] {52, 49}) {
            once("Odd:*", () -> craft("Odd", version, new int[] {0, 1, 15}, table, code).getMethod("run", int.class).invoke(null, 7));
        }
        int[][] subroutine = {
            {-1, 0x1a, 0x3c, 0xa8, 0, 5},   // a = the argument; jsr
            {-2, 0x1a, 0xac},
            {-3, 0x4d, 0x0b, 0x44},         // b = the return address; a = 0f
            {-4, 0xa9, 2}};
        int[] all = {0, 12, 11, 13, 1, 0, 12, 12, 15, 2};
        once("Old:*", () -> craft("Old", 49, new int[] {0, 0}, all, subroutine).getMethod("run", int.class).invoke(null, 7));
        // The subroutine finds an array in b, or a class. After it, the first caller needs its array.
        int[][] shared = {
            {0x1a, 0x99, 0, 15},                            // if (argument != 0) {
            {0x04, 0xbc, 10, 0x4d, 0xa8, 0, 16},            //     b = new int[1]; jsr
            {0x2c, 0xbe, 0xac, 0x00, 0x00},                 //     return b.length }
            {0x12, 17, 0x4d, 0xa8, 0, 5, 0x1a, 0xac},       // b = Object.class; jsr; return the argument
            {-1, 0x4c, 0xa9, 1}};
        once("Shared:1", () -> craft("Shared", 49, new int[] {0, 0}, new int[] {0, 27, 12, 15, 2}, shared).getMethod("run", int.class).invoke(null, 7));
    }

    static void rate() throws Exception {
        int probe = watch("Cart:44", 3);
        long start = System.nanoTime(), passes = 0, hits = 0;
        // One compiled loop must see the gate open again.
        for (; hits < 6; hits += Arrays.stream(heard().split("\n")).filter(it -> !it.isEmpty()).count()) passes += Cart.spin(100_000);
        long seconds = (System.nanoTime() - start) / 1_000_000_000;
        say("limited: " + (seconds >= 1 && hits <= 3 * (seconds + 1)));
        say("counted: " + ask(probe, "counts").equals("" + passes));
        remove(probe);

        probe = watch("Cart:44", -1);
        ask(probe, "pause");
        call(() -> Cart.spin(1));
        ask(probe, "resume");
        call(() -> Cart.spin(1));
        remove(probe);
        for (String wrong : new String[] {"Cart", "Cart:0", "Cart:65536", "Cart::total", "Cart+:3", ":3"}) call(() -> watch(wrong, 1));
        call(() -> watch("Cart:44", 0));
    }

    static int depth;

    static void dive() {
        try { dive(); } catch (StackOverflowError e) {
            depth++;
            try { Cart.locked(0); } catch (ArithmeticException expected) {}
        }
    }

    /** The handler of synchronized covers itself, so a call in it would loop for ever on a full stack. */
    static void overflow() {
        ask(watch("Cart:39", 1), "pause");
        try { Cart.locked(0); } catch (ArithmeticException expected) {}
        dive();
        say(depth > 0 && !Thread.holdsLock(Cart.class));
    }
}
