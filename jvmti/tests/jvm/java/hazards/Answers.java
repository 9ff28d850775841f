import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Things about which the JVM, or Java itself, knows the right answer. */
class Answers {
    interface Top {
        int shared = 1;

        String greet();

        static void helper() { }
    }

    interface Middle extends Top {
        default String greet() {
            return "middle";
        }
    }

    static class Base {
        int shared = 2;
    }

    static abstract class Derived extends Base implements Top, Middle { }

    static class Concrete extends Derived { }

    static void members() {
        Hazards.agent(0, new Concrete());
    }

    static int passes;

    static void guarded(boolean fails) {
        try {
            if (fails) throw new IllegalStateException();
        } finally {
            passes++; // finally
        }
    }

    static int retry() {
        for (int i = 0; i < 3; i++) { // for
            try {
                return 1 / i;
            } catch (ArithmeticException expected) { }
        }
        return 0;
    }

    static void lines() {
        Hazards.once();
        retry();
        for (int i = 0; i < 2; i++) { // for
            try {
                guarded(i == 1);
            } catch (IllegalStateException expected) {
                System.out.println("passes: " + passes);
            }
        }
    }

    static class Abcdefgh { }

    static void oddNames() throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Answers.class.getResource("Answers$Abcdefgh.class").toURI()));
        for (String name : new String[] {"obfuscated/12345", "package$name/1st", "package$name/123", "obfuscated/0x12f"}) {
            String code = new String(bytes, "ISO-8859-1").replace("Answers$Abcdefgh", name);
            Class<?> odd = new Frames.Loader().define(code.getBytes("ISO-8859-1"));
            Hazards.agent(0, odd);
            Hazards.agent(0, java.lang.reflect.Array.newInstance(odd, 0).getClass());
        }
        Runnable lambda = () -> { };
        Hazards.agent(0, lambda.getClass());
    }

    boolean flag;

    static void oddBoolean() throws Exception {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object unsafe = instance.get(null);
        Answers holder = new Answers();
        Object offset = unsafe.getClass().getMethod("objectFieldOffset", Field.class).invoke(unsafe, Answers.class.getDeclaredField("flag"));
        unsafe.getClass().getMethod("putByte", Object.class, long.class, byte.class).invoke(unsafe, holder, offset, (byte) 2);
        Hazards.agent(0, holder);
    }

    static Object[] chain;

    static int measure(String text, CharSequence same, Object[] all) {
        return text.length() + same.length() + all.length;
    }

    static void fillHeap() {
        for (int size = 1 << 14; size > 0; size /= 2) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = chain;
                    chain = link;
                }
            } catch (OutOfMemoryError expected) { }
        }
    }

    static void fullHeap() {
        String[] stored = {"four"};
        Hazards.agent(0, stored);
        fillHeap();
        Hazards.agent(1, stored);
        chain = null;
    }

    /** Neither class has an array class yet, and at first there is no room to finish one. */
    static void arraysOfLambdas() {
        Runnable first = () -> { }, second = () -> { };
        Object[] both = {first, java.lang.reflect.Array.newInstance(second.getClass(), 1)};
        Hazards.agent(0, null);
        fillHeap();
        Hazards.agent(0, both);
        chain = null;
        System.gc();
        Hazards.agent(1, both);
    }

    static int[] kept = new int[777];

    static Object allocate(Answers holder) {
        Hazards.agent(0, holder);
        // Which native method the event comes from decides what the JVM misreads.
        return new Object[] {new Thread("unstarted"), java.lang.reflect.Array.newInstance(Answers.class, 1, 1)};
    }

    static void watched() {
        for (int i = 0; i < 5_000; i++) allocate(null);
        Hazards.agent(1, null);
        Answers holder = new Answers();
        for (int i = 0; i < 3; i++) allocate(holder);
        System.out.println(holder.flag + " " + kept.length);
    }

    static void readKept() {
        Object read = kept;
    }

    static class Missing { }

    public static class Broken {
        public void take(Missing missing) { }
    }

    /** The JVM reports its allocations for `getDeclaredMethods` with the error already pending. */
    static void pendingError() throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Answers.class.getResource("Answers$Broken.class").toURI()));
        Class<?> broken = new Frames.Loader().define(new String(bytes, "ISO-8859-1").replace("$Missing", "$Absent_").getBytes("ISO-8859-1"));
        try {
            broken.getDeclaredMethods();
        } catch (NoClassDefFoundError expected) {
            System.out.println("interrupted: " + Thread.interrupted());
        }
    }

    static class Sheep implements Cloneable {
        static volatile Object waste;
        Object name;

        Sheep twin() throws Exception {
            return (Sheep) clone();
        }
    }

    static void clones() throws Exception {
        // Sampling takes effect with the thread's next allocation buffer.
        for (int i = 0; i < 20_000; i++) Sheep.waste = new long[400];
        Sheep twin = new Sheep().twin();
        twin.name = new String("Dolly");
        for (int i = 0; i < 60_000; i++) Sheep.waste = new long[400];
        Sheep.waste = new Missing();
        System.out.println(twin.name);
    }

    static void lambdas() {
        Hazards.once();
        Runnable first = () -> System.out.println("first");
        first.run();
        System.out.println(Base.class.getName());
    }
}
