import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;

/** Native methods that throw what the agent chooses. */
public class Throwing {
    public static class Declined extends Exception {
        Declined(String message) { super(message); }
    }

    static class Caused extends RuntimeException {
        Caused(String message, Throwable cause) { super(message, cause); }
    }

    static class Bare extends Error { }

    static class Coded extends Exception {
        Coded(int code) { }
    }

    static class Plain {
        static { System.out.println("initialised"); }
    }

    /** Throws a new exception of the class that a string names, or else the object itself. */
    static native void raise(Object what) throws Exception;

    static Throwable caught(Object what) {
        try {
            raise(what);
            return null;
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    public static void inWebApp() {
        Hazards.agent(0, Throwing.class);
        System.out.println("its own: " + (caught("Throwing$Declined") instanceof Declined));
    }

    static void choose() throws Exception {
        Hazards.agent(0, Throwing.class);
        String[] names = {
            "java.io.IOException", "java/sql/SQLException", "java.lang.AssertionError", "Throwing$Declined",
            "Throwing$Caused", "Throwing$Bare", "Throwing$Coded", "Throwing$Plain", "int", "no.Such",
        };
        for (String name : names) System.out.println(caught(name));
        Throwable own = new IOException();
        System.out.println("the same: " + (caught(own) == own));
        System.out.println(caught(7));

        URL[] path = {Throwing.class.getProtectionDomain().getCodeSource().getLocation()};
        ClassLoader childFirst = new URLClassLoader(path) {
            @Override protected Class<?> loadClass(String name, boolean link) throws ClassNotFoundException {
                return name.startsWith("Throwing") ? findClass(name) : super.loadClass(name, link);
            }
        };
        childFirst.loadClass("Throwing").getMethod("inWebApp").invoke(null);
    }
}
