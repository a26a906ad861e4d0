import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Scanner;
import java.util.zip.GZIPInputStream;
import weka.classifiers.Classifier;
import weka.core.Instances;

/**
 * Runs a Weka classifier for the tree benchmarks: TreesWeka TABLE.arff.gz CLASSIFIER [OPTION...].
 *
 * <p>Each input line is a split, with a 1 for each test row and a 0 for each training row. Each
 * output line has its accuracy, and its seconds to fit and to predict.
 */
public class TreesWeka {
  public static void main(String[] args) throws Exception {
    var table =
        new Instances(new InputStreamReader(new GZIPInputStream(new FileInputStream(args[0]))));
    table.setClassIndex(table.numAttributes() - 1);
    for (var splits = new Scanner(System.in); splits.hasNextLine(); ) {
      String split = splits.nextLine();
      Instances train = new Instances(table, 0), test = new Instances(table, 0);
      for (int row = 0; row < table.numInstances(); row++) {
        (split.charAt(row) == '1' ? test : train).add(table.instance(row));
      }
      var classifier = Classifier.forName(args[1], Arrays.copyOfRange(args, 2, args.length));
      long start = System.nanoTime();
      classifier.buildClassifier(train);
      long fitted = System.nanoTime();
      double right = 0;
      for (int row = 0; row < test.numInstances(); row++) {
        var instance = test.instance(row);
        right += classifier.classifyInstance(instance) == instance.classValue() ? 1 : 0;
      }
      double fit = (fitted - start) / 1e9, predict = (System.nanoTime() - fitted) / 1e9;
      System.out.println(right / test.numInstances() + " " + fit + " " + predict);
    }
  }
}
