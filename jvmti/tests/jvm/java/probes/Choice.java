import java.io.*;
import java.lang.annotation.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.IntUnaryOperator;

/** Which methods are probed, and which are skipped. */
class Choice extends Probes {
    interface Shape { int area(); default int scaled() { return 2 * area(); } }
    static class Early implements Shape { public int area() { return 1; } }
    static class Waiting extends Early { public int area() { return 2; } }
    static class Late extends Waiting { static { new Late().area(); } public int area() { return 3; } }
    static class Stranger { public int area() { return 4; } }

    static void subtypes() throws Exception {
        new Early().area();
        Class.forName("Choice$Waiting", false, Choice.class.getClassLoader());
        int probe = install("Choice$Shape+::area Choice$Shape+::sc* Choice$Shape::aera Nowhere::* java.util.Locale::forLanguageTag", "exit");
        new Early().scaled();
        new Waiting().area();
        new Late();
        new Stranger().area();
        Shape lambda = () -> 5;
        lambda.area();
        Locale.forLanguageTag("de");
        sayHeard();
        say(ask(probe, "skipped").replaceAll("Lambda[^:]*", "Lambda"));
        say(ask(probe, "unmatched"));
    }

    static void withoutPlus() {
        new Early().area();
        say(ask(install("Choice$Shape::area", "exit"), "skipped"));
    }

    static class Twice implements Shape { public int area() { return 6; } int sides() { return 4; } }

    static void byNameAndType() {
        install("Choice$Twice::sides Choice$Shape+::area", "exit");
        new Twice().sides();
        new Twice().area();
        sayHeard();
    }

    static class Cart {
        Cart() { }
        Cart(int size) { }
        void add() { }
        void add(int count, String item) { }
        void add(long count, String item) { }
        void add(String... items) { }
        <K> void add(Map.Entry<K, List<String>> entry, K key) { }
    }

    static void fill() {
        new Cart(1).add();
        Cart cart = new Cart();
        cart.add(2, "a");
        cart.add(3L, "b");
        cart.add("c", "d");
        cart.add(null, 4);
    }

    static void overloads() {
        int probe = install("Choice.Cart#Cart(int) Choice$Cart.add(long,String) Choice$Cart::add(String...) "
            + "Choice$Cart::add(Map.Entry<K,List<String>>,K) Choice$Cart::add(int)", "enter arguments");
        fill();
        sayHeard();
        say(ask(probe, "unmatched"));
        String printed = ask(probe, "probed");
        say(ask(install(printed.replace('\n', ' '), "count"), "probed").equals(printed));
    }

    @Retention(RetentionPolicy.RUNTIME) @interface Limit { long value(); }
    @Retention(RetentionPolicy.CLASS) @interface Unseen { }
    @Retention(RetentionPolicy.RUNTIME) @interface Traced {
        String value() default "";
        boolean on() default false;
        char mark() default ' ';
        double share() default 0;
        int[] codes() default {};
        Class<?> type() default void.class;
        TimeUnit unit() default TimeUnit.DAYS;
        Limit limit() default @Limit(0);
    }

    /** In a loader of its own, it finds neither its annotations nor the class that it names. */
    public static class Service implements Runnable {
        @Traced(value = "pay", on = true, mark = 'x', share = 0.5, codes = -7, type = int[].class, unit = TimeUnit.SECONDS, limit = @Limit(1L << 40))
        void pay() { }
        @Traced @Limit(3) void poll() { }
        @Traced void send(Stranger absent) { }
        @Unseen void plain() { }
        public void run() { pay(); poll(); send(null); plain(); }
    }

    static Runnable service() throws Exception {
        return (Runnable) new Loader("java.").define(read("Choice$Service")).getConstructor().newInstance();
    }

    static void serve() throws Exception {
        service().run();
    }

    static void annotations() throws Exception {
        Runnable early = service();
        int probe = install("Choice$S*::@Traced!*::@Limit Choice$S*::@Unseen", "enter");
        early.run();
        serve();
        sayHeard();
        say(ask(probe, "unmatched"));
        remove(probe);
        install("Choice$S*::p*@Choice.Traced", "enter annotations");
        early.run();
        sayHeard();
    }

    interface Round extends Shape { default int radius() { return 1; } }
    static class Disc implements Round { public int area() { return 7; } }
    static class Ring extends Disc { public int area() { return 8; } }

    static void exclusions() throws Exception {
        new Early().area();
        new Disc().area();
        int probe = install("Choice$*::area!Choice$Tw*::* Choice$Shape::* -Choice$Round+::*", "count");
        for (Shape it : new Shape[] {new Early(), new Disc(), new Ring(), new Twice(), new Waiting()}) it.scaled();
        say(ask(probe, "probed"));
        say(ask(probe, "unmatched"));
        for (String empty : new String[] {"!*::area", "Choice$Disc::area !*::a*"}) {
            try { install(empty, "count"); } catch (RuntimeException e) { say(e.getMessage().split(";")[0]); }
        }

        // The supertypes of the JDK's own classes are not known as they load.
        probe = install("java.util.concurrent.*Deque::peekLast!java.util.concurrent.BlockingQueue+::*", "enter");
        new LinkedBlockingDeque<>().peekLast();
        new ConcurrentLinkedDeque<>().peekLast();
        sayHeard();
        say(ask(probe, "probed"));
    }

    static class Finalized { @Override protected void finalize() { } }

    static void refusals() {
        new Finalized();
        int probe = install("java.lang.Object::<init> java.lang.Integer::bitCount java.lang.Math::sqrt java.lang.System::nanoTime "
            + "java.lang.invoke.MethodType::parameterCount Choice$Finalized::finalize java.lang.JvmtiProbes*::count", "enter");
        java.lang.invoke.MethodType.methodType(void.class).parameterCount();
        Math.sqrt(2);
        say(ask(probe, "skipped").replaceAll("Probes\\w+", "Probes"));
        say(ask(probe, "sites"));
    }

    public static class Plugin implements IntUnaryOperator {
        public int applyAsInt(int it) { return it + 1; }
    }

    static IntUnaryOperator plugin(byte[] bytes, String... allowed) throws Exception {
        return (IntUnaryOperator) new Loader(allowed).define(bytes).getConstructor().newInstance();
    }

    static void loaders() throws Exception {
        byte[] bytes = read("Choice$Plugin");
        String[] few = {"java.lang.Object", "java.util.function"};
        IntUnaryOperator[] early = {plugin(bytes, "java."), plugin(bytes, few)};
        int probe = install("Choice$Plugin::applyAsInt", "exit");
        int sum = early[0].applyAsInt(10) + early[1].applyAsInt(20);
        say(sum + plugin(bytes, "java.").applyAsInt(30) + plugin(bytes, few).applyAsInt(40));
        sayHeard();
        say(ask(probe, "skipped"));
    }

    /** A class with one method, static int run(), in the format of this version. */
    static byte[] assemble(String name, int version, int locals, byte[] code) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(version);
        out.writeShort(8);
        for (String text : new String[] {name, "java/lang/Object", "run", "()I", "Code"}) { out.write(1); out.writeUTF(text); }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        for (int word : new int[] {0x21, 6, 7, 0, 0, 1, 9, 3, 4, 1, 5, (12 + code.length) >> 16, 12 + code.length, 2, locals, 0, code.length}) out.writeShort(word);
        out.write(code);
        out.write(new byte[6]);
        return bytes.toByteArray();
    }

    static Object run(Class<?> made) {
        try { return made.getMethod("run").invoke(null); } catch (Throwable e) { return e.getClass().getName(); }
    }

    static final byte ICONST_5 = 8, IRETURN = (byte) 0xac;

    static byte[] padded(int size) {
        byte[] code = new byte[size];
        code[size - 2] = ICONST_5;
        code[size - 1] = IRETURN;
        return code;
    }

    static void oddCode() throws Exception {
        Loader loader = new Loader("java.");
        byte[] subroutine = {(byte) 0xa8, 0, 5, ICONST_5, IRETURN, 0x4b, (byte) 0xa9, 0};
        Class<?> broken = loader.define(assemble("OddBroken", 52, 0, new byte[] {IRETURN}));
        Class<?> early = loader.define(assemble("OddEarly", 48, 1, subroutine));
        run(early);
        int probe = install("Odd*::run", "enter exit");
        say(run(broken) + " " + run(early));
        say(run(loader.define(assemble("Odd50", 50, 1, subroutine))));
        say(run(loader.define(assemble("OddWide", 52, 300, padded(2)))));
        say(run(loader.define(assemble("OddHuge", 52, 0, padded(7990)))));
        say(run(loader.define(assemble("OddLarge", 52, 0, padded(65530)))));
        byte[] whole = assemble("OddCut", 52, 0, padded(2));
        try {
            new ClassLoader() { { defineClass("OddCut", whole, 0, whole.length - 3); } };
        } catch (ClassFormatError e) {
            say(e.getMessage().split(" in | OddCut")[0]);
        }
        say(heard().replaceAll("0 > run\\(\\)\n0 < run\\(\\) 5\n?", "+"));
        say(ask(probe, "skipped"));
    }

    static class Failed { static { if (true) throw new IllegalStateException(); } static void run() { } }
    static class Fine { static void run() { } }

    static void failedClass() {
        try { Failed.run(); } catch (ExceptionInInitializerError expected) { }
        Fine.run();
        int probe = install("Choice$F*::run", "enter");
        Fine.run();
        sayHeard();
        say(ask(probe, "skipped"));
    }

    static class Typed implements Callable<String> { public String call() { return "once"; } }

    static void bridges() throws Exception {
        int probe = install("Choice$Typed::call", "exit");
        ((Callable<?>) new Typed()).call();
        sayHeard();
        say(ask(probe, "skipped"));
    }

    /** Its loader finds neither of the classes that it names. */
    public static class Optional {
        public static Object pick(int which) {
            if (which == 0) return new Early();
            if (which == 1) return new Stranger();
            return "none";
        }
    }

    static void oldVerifier() throws Exception {
        byte[] bytes = read("Choice$Optional");
        bytes[7] = 49;
        int probe = install("Choice$Optional::pick", "exit");
        say(new Loader("java.").define(bytes).getMethod("pick", int.class).invoke(null, 2));
        say(ask(probe, "skipped").split(": Retr")[0]);
    }

    public static class Task implements Runnable {
        public void run() { }
        void unused(Stranger never) { }
    }

    /** One thread holds a loader's lock and wants a class of it, which another is preparing. */
    static void lockedLoader() throws Exception {
        install("java.lang.Runnable+::run", "count");
        Loader loader = new Loader("java.") {
            @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (!name.startsWith("java.")) say("asked for " + name);
                return super.loadClass(name, resolve);
            }
        };
        loader.define(read("Choice$Task"));
        Thread preparer = new Thread(() -> { try { Class.forName("Choice$Task", true, loader); } catch (Exception e) { say(e); } });
        synchronized (loader) {
            preparer.start();
            while (preparer.isAlive() && preparer.getState() != Thread.State.BLOCKED) Thread.yield();
            say(bytecode(Class.forName("Choice$Task", true, loader), "run").length > 1);
        }
        preparer.join();
    }

    static class Deep implements IntUnaryOperator { public int applyAsInt(int it) { return it; } }

    static Object dive() {
        try { return dive(); } catch (StackOverflowError e) { return new Deep(); }
    }

    static void deep() throws Exception {
        install("java.util.function.IntUnaryOperator+::applyAsInt", "exit");
        Class.forName("Choice$Deep", false, Choice.class.getClassLoader());
        IntUnaryOperator made = (IntUnaryOperator) dive();
        while (bytecode(Deep.class, "applyAsInt").length == 2) Thread.sleep(5);
        made.applyAsInt(7);
        sayHeard();
    }

    static void parking() throws Exception {
        int probe = install("java.util.concurrent.ScheduledThreadPoolExecutor$ScheduledFutureTask::run", "count");
        install("java.io.PrintStream::*", "enter inspect tally");
        Calls.virtually(1);
        say(ask(probe, "sites"));
    }

    /** Classes that are loading while a probe is installed. */
    static void race() throws Exception {
        byte[] bytes = read("Choice$Plugin");
        ExecutorService pool = Executors.newFixedThreadPool(2);
        for (String pattern : new String[] {"Choice$Plugin::applyAsInt", "java.util.function.IntUnaryOperator+::applyAsInt"}) {
            Queue<IntUnaryOperator> made = new ConcurrentLinkedQueue<>();
            Callable<Object> maker = () -> { for (int i = 0; i < 60; i++) made.add(plugin(bytes, "java.")); return null; };
            List<Future<Object>> makers = Arrays.asList(pool.submit(maker), pool.submit(maker));
            while (made.size() < 5) Thread.yield();
            int probe = install(pattern, "count");
            for (Future<Object> it : makers) it.get();
            for (IntUnaryOperator it : made) it.applyAsInt(0);
            say(ask(probe, "counts"));
            remove(probe);
        }
        pool.shutdown();
    }
}
