package kit;

import java.util.function.IntSupplier;

/** A helper of several classes. The copy on the class path serves as its stub. */
public class Api {
    public interface Source { int get(); }

    static class Base implements Source {
        public int get() { return twice(seed); }
    }

    static class Derived extends Base { }

    private static int seed = twice(5);

    public static native int twice(int number);

    public static native void fail(String exception) throws Exception;

    static Base base() { return new Derived(); }

    public static String describe() {
        IntSupplier lambda = () -> base().get() + 1;
        return "helper " + lambda.getAsInt() + " in " + Api.class.getClassLoader();
    }
}
