import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Classes that the agent puts in the boot loader. */
class Helpers {
    static void use() throws Exception {
        System.out.println(kit.Api.describe());
        ClassLoader orphan = new URLClassLoader(new URL[0], null);
        System.out.println("the same: " + (orphan.loadClass("kit.Api") == kit.Api.class));
        try {
            kit.Api.fail("Throwing$Declined");
        } catch (Throwing.Declined declined) {
            System.out.println(declined);
        }
    }

    static void useLater() throws Exception {
        Hazards.idle();
        use();
    }

    static void keepStub() throws Exception {
        Class<?> stub = kit.Api.class;
        Hazards.idle();
        System.out.println("a stub: " + (ClassLoader.getSystemClassLoader().loadClass("kit.Api") == stub && stub.getClassLoader() != null));
    }

    static byte[] read(String name) throws Exception {
        return Files.readAllBytes(Paths.get(Helpers.class.getResource(name + ".class").toURI()));
    }

    static String constant(String text) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return "\1" + bytes.toString("ISO-8859-1");
    }

    /** Replaces texts in the constant pool, given in pairs. */
    static byte[] change(byte[] bytes, String... texts) throws Exception {
        String all = new String(bytes, StandardCharsets.ISO_8859_1);
        for (int i = 0; i < texts.length; i += 2) all = all.replace(constant(texts[i]), constant(texts[i + 1]));
        return all.getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Takes out the cast in `return (String) any`. */
    static byte[] withoutCast(byte[] bytes) {
        String all = new String(bytes, StandardCharsets.ISO_8859_1);
        return all.replaceAll("(?s)\\*\u00c0..\u00b0", "*\0\0\0\u00b0").getBytes(StandardCharsets.ISO_8859_1);
    }

    static void define(byte[]... classes) {
        Hazards.agent(0, classes);
    }

    static void refused() throws Exception {
        byte[] caster = read("Caster"), casting = read("Casting"), user = read("User"), failure = read("Failure");
        define(new byte[] {1, 2, 3});
        define(caster, caster);
        define(java.util.Arrays.copyOf(caster, caster.length - 1));
        define(change(caster, "java/lang/Object", "Caster"));
        // The agent's hook would repair this one.
        Hazards.agent(1, caster);
        define(withoutCast(caster));
        define(withoutCast(casting));
        define(withoutCast(change(caster, "java/lang/Object", "sun/reflect/MagicAccessorImpl")));
        for (String name : new String[] {"java/lang/String", "java/util/zip/Adler32", "sun/misc/Mine", "javax/sql/Mine"}) {
            define(change(caster, "Caster", name));
        }
        define(change(read("Marked"), "Ljava/lang/Deprecated;", "Ljava/lang/invoke/LambdaForm$Compiled;"));
        // The class path has a `Failure` with which `User` is valid.
        define(user);
        define(user, change(failure, "java/lang/Exception", "java/lang/Object"));
        // No failure has used up a name.
        define(user, failure, caster, casting);
        define(caster);
        define(change(caster, "cast", "other"));
        Hazards.agent(2, Object.class);
    }

    static void onBootPath() throws Exception {
        define(read("Caster"));
        Hazards.agent(2, Class.forName("Caster"));
    }

    /** Changes one byte at a time, and runs whatever is accepted. */
    static void damaged() throws Exception {
        java.util.Random random = new java.util.Random(1);
        for (int round = 0; round < Integer.getInteger("rounds"); round++) {
            String name = "Sample" + round;
            byte[] bytes = change(read("Sample"), "Sample", name);
            bytes[random.nextInt(bytes.length)] += random.nextBoolean() ? 1 : random.nextInt(256);
            define(bytes);
            // It may never return.
            Hazards.start(1, () -> {
                try {
                    java.lang.reflect.Method run = Class.forName(name, true, null).getMethod("run", Object.class);
                    run.setAccessible(true);
                    run.invoke(null, "text");
                    System.out.println("ran");
                } catch (Throwable expected) { }
            }).get(0).join(1000);
        }
    }

    static void racing() throws Exception {
        byte[] user = read("User"), failure = read("Failure");
        Hazards.join(Hazards.start(8, () -> define(user, failure)));
    }
}

class Caster {
    static native int twice(int number);

    static String cast(Object any) { return (String) any; }
}

interface Casting {
    static String cast(Object any) { return (String) any; }
}

class Sample {
    static final long[] NUMBERS = {1, 2};

    public static Object run(Object any) {
        java.util.function.LongFunction<Object> lambda = number -> any.hashCode() + number;
        try {
            return ((String) any).isEmpty() ? NUMBERS : lambda.apply(NUMBERS[1]).toString().substring(99);
        } catch (IndexOutOfBoundsException expected) {
            return new Object[] {expected.getMessage(), 0.5 * NUMBERS.length};
        }
    }
}

@Deprecated
class Marked { }

class Failure extends Exception { }

class User {
    static Exception make() { return new Failure(); }
}
